from ladder.cli import main

main(prog_name="ladder")
