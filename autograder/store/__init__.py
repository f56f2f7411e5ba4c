"""Everything that is kept in an output folder. Start with `store.folder.Store`."""
