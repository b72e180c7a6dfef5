"""Prints a PDF as Markdown with markitdown."""

import sys

from markitdown import MarkItDown

if __name__ == "__main__":
    print(MarkItDown().convert_local(sys.argv[1]).markdown)
