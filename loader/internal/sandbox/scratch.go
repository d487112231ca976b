package sandbox

import "os"

// largeTemp is on a disk also on systems that keep /tmp in memory.
const largeTemp = "/var/tmp"

// MakeScratch makes a temporary folder to hold a plugin's own folders. It is on a disk if the system
// has such a place, since files in memory would escape the plugin's ceiling.
func MakeScratch(prefix string) (string, error) {
	if InMemory(os.TempDir()) && !InMemory(largeTemp) {
		if dir, err := os.MkdirTemp(largeTemp, prefix); err == nil {
			return dir, nil
		}
	}
	return os.MkdirTemp("", prefix)
}
