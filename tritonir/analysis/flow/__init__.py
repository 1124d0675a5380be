"""Where values come from and go to."""
