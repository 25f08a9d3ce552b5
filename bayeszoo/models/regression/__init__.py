"""Linear regression with the elastic-net penalty."""
