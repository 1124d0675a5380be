"""The syntax of each op. A format is a list of elements, which both read and write its text."""
