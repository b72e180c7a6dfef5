"""Prints a PDF as Markdown with pdf-inspector."""

import sys

import pdf_inspector

if __name__ == "__main__":
    print(pdf_inspector.process_pdf(sys.argv[1]).markdown or "")
