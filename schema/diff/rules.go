package diff

import "slices"

var (
	networkWidened   = rule("network-widened", Permission, "A host, port or setting that no earlier network grant covers.")
	workspaceWidened = rule("workspace-widened", Permission, "`permissions.workspace` went up.")
	filesWidened     = rule("files-widened", Permission, "A new file grant, or one that went from read to write.")
	memoryRaised     = rule("memory-raised", Permission, "A higher memory ceiling.")
	grantDefault     = rule("grant-default-changed", Permission, "A setting behind a network or file grant has a new default.")
	secretAdded      = rule("secret-added", Permission, "The plugin asks for another secret.")
	secretExposed    = rule("secret-removed", Permission, "A setting is no longer kept out of output and logs.")
	serverAdded      = rule("mcp-added", Permission, "The plugin runs an MCP server.")
	serverChanged    = rule("mcp-changed", Permission, "An MCP server's `runtime`, `entry`, `args` or `env` differs, or the default of a setting in them.")
	toolOffered      = rule("tool-offered", Permission, "A new tool, which operators are asked about.")
	toolForced       = rule("tool-not-optional", Permission, "The operator can no longer switch a tool off.")
	toolSwitchedOn   = rule("tool-on-by-default", Permission, "A tool that was off until enabled is now on.")
	toolReadOnly     = rule("tool-read-only", Permission, "A tool now claims to be read-only, so clients may call it without asking.")
	toolHarmless     = rule("tool-not-destructive", Permission, "A tool now claims to destroy nothing.")
	toolTakesLonger  = rule("tool-timeout-raised", Permission, "A tool's `timeout` is higher, and above 60 s.")
	hookAdded        = rule("hook-added", Permission, "A new hook.")
	hookWidened      = rule("hook-widened", Permission, "A hook may now rewrite, covers more tools, may take longer, or runs at another turn.")
	routeAdded       = rule("route-added", Permission, "A new HTTP route.")
	routeWidened     = rule("route-widened", Permission, "A route answers another path or method.")
	routeOpened      = rule("route-unauthenticated", Permission, "The gateway no longer checks a route's callers.")
	channelAdded     = rule("channel-added", Permission, "A new channel.")
	channelWidened   = rule("channel-widened", Permission, "A channel takes another kind of chat.")
	serviceAdded     = rule("service-added", Permission, "A new background service.")

	idChanged       = rule("id-changed", Breaking, "The plugin has another id, so its config and state do not follow it.")
	toolRemoved     = rule("tool-removed", Breaking, "A tool is gone.")
	toolSwitchedOff = rule("tool-off-by-default", Breaking, "A tool that was on is now off until enabled.")
	toolWrites      = rule("tool-not-read-only", Breaking, "A tool that was read-only may now change things.")
	toolDestroys    = rule("tool-destructive", Breaking, "A tool that only added things may now destroy them.")
	outputWeakened  = rule("output-weakened", Breaking, "An `outputSchema` no longer promises all that it did.")
	hookRemoved     = rule("hook-removed", Breaking, "A hook is gone.")
	guardNarrowed   = rule("guard-narrowed", Breaking, "A blocking hook covers fewer tools, or no longer rewrites.")
	routeRemoved    = rule("route-removed", Breaking, "An HTTP route is gone.")
	routeNarrowed   = rule("route-narrowed", Breaking, "A route no longer answers a path or method, or now needs the gateway's token.")
	channelRemoved  = rule("channel-removed", Breaking, "A channel is gone.")
	channelNarrowed = rule("channel-narrowed", Breaking, "A channel dropped a kind of chat.")
	serviceRemoved  = rule("service-removed", Breaking, "A background service is gone.")
	requiredAdded   = rule("required-added", Breaking, "A property without a default must now be given.")
	propertyRemoved = rule("property-removed", Breaking, "A property is no longer declared.")
	typeNarrowed    = rule("type-narrowed", Breaking, "A type that was accepted no longer is.")
	enumNarrowed    = rule("enum-narrowed", Breaking, "An `enum` or `const` is new, or lost a value.")
	boundNarrowed   = rule("bound-narrowed", Breaking, "A limit on a number, a length or a count is tighter, or items must be unique.")
	patternNarrowed = rule("pattern-narrowed", Breaking, "A `pattern` or `format` is new or different.")
	objectClosed    = rule("object-closed", Breaking, "An object refuses keys that it does not declare.")
	choiceNarrowed  = rule("alternatives-narrowed", Breaking, "An `anyOf` or `oneOf` no longer covers all that was accepted.")
	schemaNarrowed  = rule("schema-narrowed", Breaking, "A schema refuses a witness for any other reason, such as `not` or `if`.")
	schemaUndecided = rule("possibly-breaking", Breaking, "A schema change that could not be proved safe, and for which no witness was found.")

	toolAdded      = rule("tool-added", Addition, "A new tool, with its description in full.")
	toolOptional   = rule("tool-optional", Addition, "The operator can now switch a tool off.")
	propertyAdded  = rule("property-added", Addition, "A schema declares another property.")
	outputPromised = rule("output-strengthened", Addition, "An `outputSchema` is new, or promises more.")
	schemaWidened  = rule("schema-widened", Addition, "A schema accepts, or may accept, input that it refused.")

	codeChanged = rule("code-changed", Code, "Go source or an embedded file of the plugin, or of a package that it imports from the repository, differs.")

	toolDescribed      = rule("tool-description-changed", Cosmetic, "A tool's description or title differs. Both are shown in full, since models obey them.")
	serverDescribed    = rule("instructions-changed", Cosmetic, "An MCP server's `instructions` differ. Models obey them.")
	schemaDescribed    = rule("schema-text-changed", Cosmetic, "A `description`, `title` or other annotation in a schema differs. Both are shown in full.")
	defaultChanged     = rule("default-changed", Cosmetic, "A property's default is new, different or gone.")
	schemaRewritten    = rule("schema-rewritten", Cosmetic, "A schema is written differently and accepts the same input.")
	permissionShrunk   = rule("permission-narrowed", Cosmetic, "The plugin asks for less, or for the same in other words.")
	releaseWithdrawn   = rule("release-withdrawn", Cosmetic, "`withdrawn` names another version, or gives another reason.")
	withdrawalDropped  = rule("withdrawal-dropped", Cosmetic, "A version is no longer withdrawn, so it can be installed again.")
	deprecationChanged = rule("deprecation-changed", Cosmetic, "`deprecated` is new, different or gone.")
	detailChanged      = rule("detail-changed", Cosmetic, "A name, description, licence, source, label or message length differs.")
	versionChanged     = rule("version-changed", Cosmetic, "The version differs.")
)

// rules holds each rule above, in the order of its declaration.
var rules []Rule

func rule(id string, class Class, purpose string) Rule {
	rules = append(rules, Rule{id, class, purpose})
	return rules[len(rules)-1]
}

// Rules lists every rule that a [Change] of this package can carry.
func Rules() []Rule { return slices.Clone(rules) }

// CodeChanged is the change to add to those of [Compare] when the plugin's code differs in what.
func CodeChanged(what string) Change { return codeChanged.Change(nil, "changes %s", what) }
