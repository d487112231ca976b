package loader

func fileLimit() string { return "" }
