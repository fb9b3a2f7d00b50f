"""From uploaded files to a vocabulary and a file of word ids."""
