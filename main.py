"""`python main.py X` is `trimtab X`."""

from trimtab.cli import main  # pyright: ignore[reportMissingImports]

if __name__ == "__main__":
    main()
