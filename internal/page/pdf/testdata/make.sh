#!/bin/sh
# Makes the PDFs here again from sources/. It needs pdflatex, Chromium, pandoc, LibreOffice and the Noto fonts.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

for name in paper statement form; do
	for _ in 1 2 3; do pdflatex -interaction=batchmode -output-directory "$work" "sources/$name.tex" >/dev/null; done
	cp "$work/$name.pdf" "$name-latex.pdf"
done

sandbox=
if [ "$(id -u)" = 0 ]; then sandbox=--no-sandbox; fi
print() {
	chromium --headless $sandbox --disable-background-networking --user-data-dir="$work/profile" --no-pdf-header-footer "$@" 2>/dev/null
}
for name in invoice prices receipt scripts; do
	print --print-to-pdf="$name-chromium.pdf" "sources/$name.html"
	print --print-to-pdf="$name-untagged.pdf" --disable-pdf-tagging "sources/$name.html"
done

pandoc sources/guide.md -o "$work/guide.docx"
soffice --headless "-env:UserInstallation=file://$work/office" --convert-to pdf --outdir "$work" \
	"$work/guide.docx" sources/scripts.html sources/stock.csv >/dev/null
for name in guide scripts stock; do cp "$work/$name.pdf" "$name-libreoffice.pdf"; done
