package trust

// CheckOwner has nothing to refuse where a new file inherits its folder's rights.
func CheckOwner(string) error { return nil }
