// Package version names the release that a command was built from.
package version

// Version is a semantic version. Hosts send it as host_version.
const Version = "0.1.0"
