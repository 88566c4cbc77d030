"""What each binding adds to the plain C call, for small and large tensors."""
