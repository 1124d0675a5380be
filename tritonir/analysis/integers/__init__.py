"""What is known of an integer: its range, and how it varies along a tensor's axes."""
