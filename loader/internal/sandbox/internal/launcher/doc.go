// Package launcher is the first thing to run in a confined plugin's process. The host starts its
// own executable again with [Variable] set; this package's init then takes a [Plan] from the
// host, gives up every right, and becomes the plugin.
//
// It imports only syscall and unsafe, so that Go initializes it before the packages whose
// initialization takes milliseconds. It decides nothing: the host prepares all that it applies.
package launcher
