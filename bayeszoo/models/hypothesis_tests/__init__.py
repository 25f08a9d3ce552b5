"""The MMD test, columnwise t tests, and false discovery rate control."""
