package installed

import (
	"errors"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/grants"
	"github.com/openclaw-go/openclaw/loader/internal/node"
	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
	"github.com/openclaw-go/openclaw/loader/internal/store"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diff"
)

// Purpose says which of the slow checks [Plugin.Launch] makes. It makes all of the quick ones.
type Purpose int

// The purposes.
const (
	// ToStart verifies the signature. The start itself hashes the executable and checks the granted paths.
	ToStart Purpose = iota
	// ToList checks the granted paths, but neither the signature nor the executable's hash.
	ToList
	// ToExamine checks the granted paths and the signature. It leaves the hash to the trial start that follows.
	ToExamine
)

// Launch is all that a start of a plugin takes.
type Launch struct {
	// Manifest has the operator's memory ceiling, if the entry sets one.
	Manifest *schema.Manifest
	// Executable must have this SHA256, in hex. Whoever starts it checks that, on the very file that is started.
	Executable, SHA256 string
	Confinement
	Settings config.Resolved
}

// Launch decides whether the plugin can run, and how. Hosts and reports both ask here, so that they agree.
// The error has a line for each obstacle. Beside it comes as much as was found out.
func (p *Plugin) Launch(purpose Purpose) (launch Launch, err error) {
	launch.Unconfined = !p.Settings.Sandbox
	if err := p.Problem(); err != nil {
		return launch, err
	}
	var release *registry.Release
	if purpose == ToList {
		release, _, err = admit(p.config, p.ID, p.Locked.Release)
	} else {
		release, err = p.release()
	}
	if err != nil {
		return launch, err
	}
	launch.Manifest = release.Manifest
	if p.Settings.MemoryMiB > 0 {
		launch.Manifest = new(*release.Manifest)
		launch.Manifest.Permissions.MemoryMiB = p.Settings.MemoryMiB
	}
	executable, storeErr := p.executableOf(release)
	if storeErr == nil {
		launch.Executable, launch.SHA256 = store.Open(p.config.Home).ExecutablePath(executable), executable.Digest.Encoded()
	}
	var sandboxErr, settingsErr error
	launch.Confinement, sandboxErr = p.code(launch.Manifest).Confine(sandbox.Support())
	launch.Settings, settingsErr = p.config.PluginConfig(p.ID, launch.Manifest)
	if settingsErr == nil && !launch.Unconfined && purpose != ToStart {
		settingsErr = p.checkGrants(launch)
	}
	var nodeErr error
	if launch.Manifest.RunsOnNode() {
		_, nodeErr = node.Find()
	}
	if server := launch.Manifest.MCP; server != nil && settingsErr == nil {
		_, _, settingsErr = server.Expand(schema.ServerValues{Config: launch.Settings.Effective})
	}
	policyErr := p.config.CheckPolicy(p.Candidate(launch.Manifest, launch.Settings, launch.Unconfined))
	return launch, errors.Join(policyErr, storeErr, sandboxErr, nodeErr, settingsErr)
}

// Candidate describes a start of the plugin's locked release to a policy.
func (p *Plugin) Candidate(m *schema.Manifest, settings config.Resolved, unconfined bool) config.Candidate {
	return config.Candidate{
		ID: p.ID, Grants: diff.GrantsOf(m), Settings: settings.Effective, Unconfined: unconfined,
		Source: new(p.Locked.Repository()), Signed: p.Locked.Signer != "",
	}
}

func (p *Plugin) code(m *schema.Manifest) Code {
	return Code{
		Manifest: m, FromFolder: p.Locked.Repository().Kind == registry.Source, SandboxOff: !p.Settings.Sandbox,
		Accepted: !sandbox.Support().Available && UnconfinedAccepted(p.config, p.ID, &p.Locked.Release),
	}
}

func (p *Plugin) checkGrants(launch Launch) error {
	reach, err := launch.Manifest.Resolve(launch.Settings.Operator, launch.Settings.Effective)
	if err == nil && launch.Manifest.MCP != nil && len(reach.Hosts) > 0 {
		err = sandbox.CheckSockets()
	}
	if err != nil || len(reach.Files) == 0 && !reach.Workspace.Covers(schema.AccessRead) {
		return err
	}
	return p.guard().CheckAll(reach, grants.Workspaces(p.config))
}
