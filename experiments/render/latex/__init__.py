"""Tables and floats for pdflatex, which need booktabs and graphicx alone."""
