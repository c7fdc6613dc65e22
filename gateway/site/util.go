package site

// The launchers of dispatcher_util hand over in the environment what must stay off the process list.
const (
	// passwordVariable holds the value of -p=.
	passwordVariable = "TCDISPATCH_UTIL_PASSWORD" //nolint:gosec // a name, not a secret
	// lineVariable holds all the arguments, since a batch file cannot take them apart safely.
	lineVariable = "TCDISPATCH_UTIL_ARGUMENTS"
)
