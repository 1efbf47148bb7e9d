"""Static checks first, execution second."""
