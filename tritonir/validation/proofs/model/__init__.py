"""What one kernel does on any launch, as steps whose operands are terms."""
