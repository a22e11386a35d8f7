"""`python -m kernkeep` is the kernkeep command."""

from _kernkeep_programs import command as main

if __name__ == "__main__":
    main()
