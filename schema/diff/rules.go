package diff

import (
	"slices"

	"github.com/openclaw-go/openclaw/schema/diag"
)

var (
	networkWidened   = rule("network-widened", diag.Permission, "A host, port or setting that no earlier network grant covers.")
	workspaceWidened = rule("workspace-widened", diag.Permission, "`permissions.workspace` went up.")
	filesWidened     = rule("files-widened", diag.Permission, "A new file grant, or one that went from read to write.")
	memoryRaised     = rule("memory-raised", diag.Permission, "A higher memory ceiling.")
	grantDefault     = rule("grant-default-changed", diag.Permission, "A setting behind a network or file grant has a new default.")
	secretAdded      = rule("secret-added", diag.Permission, "The plugin asks for another secret.")
	secretExposed    = rule("secret-removed", diag.Permission, "A setting is no longer kept out of output and logs.")
	serverAdded      = rule("mcp-added", diag.Permission, "The plugin runs an MCP server.")
	serverChanged    = rule("mcp-changed", diag.Permission, "An MCP server's `runtime`, `entry`, `args` or `env` differs, or the default of a setting in them.")
	toolOffered      = rule("tool-offered", diag.Permission, "A new tool, which operators are asked about.")
	toolForced       = rule("tool-not-optional", diag.Permission, "The operator can no longer switch a tool off.")
	toolSwitchedOn   = rule("tool-on-by-default", diag.Permission, "A tool that was off until enabled is now on.")
	toolReadOnly     = rule("tool-read-only", diag.Permission, "A tool now claims to be read-only, so clients may call it without asking.")
	toolHarmless     = rule("tool-not-destructive", diag.Permission, "A tool now claims to destroy nothing.")
	toolTakesLonger  = rule("tool-timeout-raised", diag.Permission, "A tool's `timeout` is higher, and above 60 s.")
	hookAdded        = rule("hook-added", diag.Permission, "A new hook.")
	hookWidened      = rule("hook-widened", diag.Permission, "A hook may now rewrite, covers more tools, may take longer, or runs at another turn.")
	routeAdded       = rule("route-added", diag.Permission, "A new HTTP route.")
	routeWidened     = rule("route-widened", diag.Permission, "A route answers another path or method.")
	routeOpened      = rule("route-unauthenticated", diag.Permission, "The gateway no longer checks a route's callers.")
	channelAdded     = rule("channel-added", diag.Permission, "A new channel.")
	channelWidened   = rule("channel-widened", diag.Permission, "A channel takes another kind of chat.")
	serviceAdded     = rule("service-added", diag.Permission, "A new background service.")

	idChanged       = rule("id-changed", diag.Breaking, "The plugin has another id, so its config and state do not follow it.")
	toolRemoved     = rule("tool-removed", diag.Breaking, "A tool is gone.")
	toolSwitchedOff = rule("tool-off-by-default", diag.Breaking, "A tool that was on is now off until enabled.")
	toolWrites      = rule("tool-not-read-only", diag.Breaking, "A tool that was read-only may now change things.")
	toolDestroys    = rule("tool-destructive", diag.Breaking, "A tool that only added things may now destroy them.")
	outputWeakened  = rule("output-weakened", diag.Breaking, "An `outputSchema` no longer promises all that it did.")
	hookRemoved     = rule("hook-removed", diag.Breaking, "A hook is gone.")
	guardNarrowed   = rule("guard-narrowed", diag.Breaking, "A blocking hook covers fewer tools, or no longer rewrites.")
	routeRemoved    = rule("route-removed", diag.Breaking, "An HTTP route is gone.")
	routeNarrowed   = rule("route-narrowed", diag.Breaking, "A route no longer answers a path or method, or now needs the gateway's token.")
	channelRemoved  = rule("channel-removed", diag.Breaking, "A channel is gone.")
	channelNarrowed = rule("channel-narrowed", diag.Breaking, "A channel dropped a kind of chat.")
	serviceRemoved  = rule("service-removed", diag.Breaking, "A background service is gone.")
	requiredAdded   = rule("required-added", diag.Breaking, "A property without a default must now be given.")
	propertyRemoved = rule("property-removed", diag.Breaking, "A property is no longer declared.")
	typeNarrowed    = rule("type-narrowed", diag.Breaking, "A type that was accepted no longer is.")
	enumNarrowed    = rule("enum-narrowed", diag.Breaking, "An `enum` or `const` is new, or lost a value.")
	boundNarrowed   = rule("bound-narrowed", diag.Breaking, "A limit on a number, a length or a count is tighter, or items must be unique.")
	patternNarrowed = rule("pattern-narrowed", diag.Breaking, "A `pattern` or `format` is new or different, and not just wider.")
	objectClosed    = rule("object-closed", diag.Breaking, "An object refuses keys that it does not declare.")
	choiceNarrowed  = rule("alternatives-narrowed", diag.Breaking, "An `anyOf` or `oneOf` no longer covers all that was accepted.")
	schemaNarrowed  = rule("schema-narrowed", diag.Breaking, "A schema refuses a witness for any other reason, such as `not` or `if`.")
	schemaUndecided = rule("possibly-breaking", diag.Breaking, "A schema change that could not be proved safe, and for which no witness was found.")

	toolAdded      = rule("tool-added", diag.Addition, "A new tool, with its description and arguments. Only JSON and SARIF list it apart from `tool-offered`.")
	toolOptional   = rule("tool-optional", diag.Addition, "The operator can now switch a tool off.")
	propertyAdded  = rule("property-added", diag.Addition, "A schema declares another property.")
	outputPromised = rule("output-strengthened", diag.Addition, "An `outputSchema` is new, or promises more.")
	schemaWidened  = rule("schema-widened", diag.Addition, "A schema accepts, or may accept, input that it refused.")

	codeChanged = rule("code-changed", diag.Code, "Go source or an embedded file of the plugin, or of a package that it imports from the repository, differs; or a file of a Node server, such as its npm lock.")

	toolDescribed      = rule("tool-description-changed", diag.Cosmetic, "A tool's description or title differs. Both are shown in full, since models obey them.")
	serverDescribed    = rule("instructions-changed", diag.Cosmetic, "An MCP server's `instructions` differ. Models obey them.")
	schemaDescribed    = rule("schema-text-changed", diag.Cosmetic, "A `description`, `title` or other annotation in a schema differs. Both are shown in full.")
	defaultChanged     = rule("default-changed", diag.Cosmetic, "A property's default is new, different or gone.")
	schemaRewritten    = rule("schema-rewritten", diag.Cosmetic, "A schema is written differently and accepts the same input.")
	permissionShrunk   = rule("permission-narrowed", diag.Cosmetic, "The plugin asks for less, or for the same in other words.")
	releaseWithdrawn   = rule("release-withdrawn", diag.Cosmetic, "`withdrawn` names another version, or gives another reason.")
	withdrawalDropped  = rule("withdrawal-dropped", diag.Cosmetic, "A version is no longer withdrawn, so it can be installed again.")
	deprecationChanged = rule("deprecation-changed", diag.Cosmetic, "`deprecated` is new, different or gone.")
	detailChanged      = rule("detail-changed", diag.Cosmetic, "A name, description, licence, source, label or message length differs.")
)

// rules holds each rule above, in the order of its declaration.
var rules []Rule

func rule(id string, class diag.Class, purpose string) Rule {
	rules = append(rules, Rule{id, class, purpose})
	return rules[len(rules)-1]
}

// Rules lists every rule that a [Change] of this package can carry.
func Rules() []Rule { return slices.Clone(rules) }

// CodeChanged is the change to add to those of [Compare] when the plugin's code differs in what.
func CodeChanged(what diag.Prose) Change { return codeChanged.Change(nil, "changes %s", what) }
