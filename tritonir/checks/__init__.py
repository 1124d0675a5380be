"""The rules of `tritonir-check`, one to a file, and what runs them."""
