"""Reading a points table, or a set of bins, that was made elsewhere. Nothing in it is unpickled or evaluated."""
