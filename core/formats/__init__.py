"""What is stored, the versions of its format, and the migrations between them."""
