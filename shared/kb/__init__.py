"""Knowledge bases: from files, through passages, to a store and its keyword index."""
