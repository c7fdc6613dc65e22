// Package winservice installs, removes and runs a Windows service. On other systems each of those is an error.
package winservice

// Service describes a service that runs this program.
type Service struct {
	Name string
	// Account is whom it runs as: one that needs no password, such as a virtual or a managed service account.
	Account string
	// Args must lead the program to Run.
	Args []string
}
