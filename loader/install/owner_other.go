//go:build !unix

package install

// belongsToAnother is false here, since new files take their access rights from their folder.
func belongsToAnother(string) bool { return false }
