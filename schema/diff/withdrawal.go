package diff

import "github.com/openclaw-go/openclaw/schema"

// withdrawals reports what a manifest newly says about the plugin's releases.
func (cs *changes) withdrawals(prev, next *schema.Manifest) {
	for _, version := range sortedKeys(next.Withdrawn) {
		if reason := next.Withdrawn[version]; reason != prev.Withdrawn[version] {
			cs.add(releaseWithdrawn, at("withdrawn", version), "withdraws version %s: %s", version, reason)
		}
	}
	for _, version := range without(sortedKeys(prev.Withdrawn), sortedKeys(next.Withdrawn)) {
		cs.add(withdrawalDropped, at("withdrawn"), "no longer withdraws version %s; the reason was: %s", version, prev.Withdrawn[version])
	}
	switch next.Deprecated {
	case prev.Deprecated:
	case "":
		cs.add(deprecationChanged, at("deprecated"), "is no longer deprecated")
	default:
		cs.add(deprecationChanged, at("deprecated"), "is deprecated: %s", next.Deprecated)
	}
}
