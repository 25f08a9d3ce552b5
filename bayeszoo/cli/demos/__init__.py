"""The worked problems of `bayeszoo demo`."""
