package review

import (
	"slices"

	"github.com/openclaw-go/openclaw/schema/diag"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// rules holds each rule below, in the order of its declaration.
var rules []diff.Rule

func rule(id string, class diag.Class, purpose string) diff.Rule {
	rules = append(rules, diff.Rule{ID: id, Class: class, Purpose: purpose})
	return rules[len(rules)-1]
}

// The rules that need more than two manifests. Those without a class are problems, not changes.
var (
	versionRule   = rule("version-rule", "", "Error: the version bump is too small for the change, or the version goes backwards.")
	duplicateID   = rule("duplicate-id", "", "Error: two plugins have one id.")
	nameClash     = rule("name-clash", "", "Warning: two plugins have a tool or a channel of one name, so they cannot be installed together.")
	folderName    = rule("folder-name", "", "Warning: a plugin's id differs from the name of its folder.")
	invisibleText = rule("invisible-character", "", "Warning: a changed manifest holds a character that cannot be seen, or that changes the direction of text. Emoji pass.")
	baseInvalid   = rule("base-invalid", "", "Warning: the old file is not valid, so all of the new one is shown as new.")
	notReviewed   = rule("not-reviewed", "", "Warning: a submodule among the plugins, or one that they import from, has changed. Review does not look inside.")
	lockMismatch  = rule("lock-mismatch", "", "Error: a lock entry's id, version, signer or grants are not those of the release that it names.")
	lockWithdrawn = rule("lock-withdrawn", "", "Error: the lock moves to a release that its publisher has withdrawn.")
	notVerified   = rule("not-verified", "", "Error: a lock entry could not be checked against its registry. A warning with `--offline`, or for a source folder.")

	dependencyChanged = rule("dependency-changed", diag.Code, "A module or npm package of the plugin is at another version or replaced, or its `go` or `godebug` line differs.")

	pluginAdded   = rule("plugin-added", diag.Addition, "A new plugin. All that it can do is listed beside it.")
	pluginRemoved = rule("plugin-removed", diag.Breaking, "A plugin is gone from the repository, the lock or the config, or is disabled.")
	pluginMoved   = rule("plugin-moved", diag.Cosmetic, "A plugin is in another folder. This needs no new version.")

	signerChanged   = rule("signer-changed", diag.Permission, "The lock has another signer, or none, or lets a signer inherit config and state.")
	sourceChanged   = rule("source-changed", diag.Permission, "A plugin comes from another source, or bare ids from another `registry`.")
	digestChanged   = rule("digest-changed", diag.Permission, "The lock has other contents under the same version.")
	rollbackChanged = rule("rollback-changed", diag.Permission, "The lock would roll back to a release that it never held.")
	releaseChanged  = rule("release-changed", diag.Code, "The lock has another version of a plugin.")

	sandboxOff       = rule("sandbox-off", diag.Permission, "A plugin gets `sandbox: false`, or an agent loses `sandboxed`.")
	trustChanged     = rule("trust-changed", diag.Permission, "`trust`, a key file that it names, `mirrors` or `insecureRegistries` differs.")
	workspaceChanged = rule("workspace-changed", diag.Permission, "An agent's workspace differs.")
	audienceChanged  = rule("channel-access-changed", diag.Permission, "A channel's `allowFrom`, `tools` or `agent` differs.")
	callerChanged    = rule("caller-access-changed", diag.Permission, "A caller's token or rights, or an agent's `tools`, differ.")
	grantValue       = rule("grant-value-changed", diag.Permission, "A setting behind a network or file grant differs, or one of a plugin that the lock does not have.")
	referenceAdded   = rule("reference-added", diag.Permission, "A setting reads a `${VAR}`, `${file:}` or `${secret:}` that it did not.")
	guardDisabled    = rule("guard-disabled", diag.Permission, "A plugin with a blocking hook is disabled or removed, or the lock has it guard less.")
	prefixChanged    = rule("prefix-changed", diag.Permission, "An entry's `prefix` differs, and with it the rules and lists that match its tools.")
	memoryChanged    = rule("memory-ceiling-changed", diag.Permission, "An entry's `memoryMiB` differs.")
	switchedOn       = rule("switched-on", diag.Permission, "A plugin or a tool that was off is on.")
	exposureChanged  = rule("exposure-changed", diag.Permission, "`gateway`, `stateDir`, or a model's address or key differs.")
	settingChanged   = rule("setting-changed", diag.Cosmetic, "Any other setting of the config or the lock differs.")
)

// Rules lists every rule of a review: problems first, then each class of change.
// An invalid file is reported under the rules of validate, or of the config.
func Rules() []diff.Rule {
	all := append(diff.Rules(), rules...)
	slices.SortStableFunc(all, func(a, b diff.Rule) int { return a.Class.Rank() - b.Class.Rank() })
	return all
}
