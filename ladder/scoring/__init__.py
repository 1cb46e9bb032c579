"""`ladder eval`: cases in, the stages' own code, a scoreboard out."""
