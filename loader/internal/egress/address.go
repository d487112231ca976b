package egress

import (
	"slices"
	"strings"
)

// isLocalName reports whether no public host can have this name: it has one label, or ends in one
// that is reserved for private networks or commonly used on them.
func isLocalName(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	return dot < 0 || slices.Contains([]string{"localhost", "localdomain", "local", "internal", "arpa", "lan", "home", "corp", "svc"}, name[dot+1:])
}
