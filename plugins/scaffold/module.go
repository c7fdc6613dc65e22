package scaffold

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"
)

const sdkModule = "github.com/tcdispatch/tcdispatch"

// moduleFiles gives a go.mod that finds the SDK in its clone, and a go.sum. They list all of the SDK's
// requirements, so that the project builds as it is, with no network where the clone has been built.
func moduleFiles(o Options) (mod, sum []byte, err error) {
	dir, sdk, err := findSDK(o.SDK)
	if err != nil {
		return nil, nil, err
	}
	requires := []*modfile.Require{{}}
	requires[0].Mod.Path, requires[0].Mod.Version = sdkModule, "v0.0.0"
	for _, r := range sdk.Require {
		requires = append(requires, &modfile.Require{Mod: r.Mod, Indirect: true})
	}
	f := new(modfile.File)
	if err := errors.Join(f.AddModuleStmt(o.Name), f.AddGoStmt(sdk.Go.Version), f.AddReplace(sdkModule, "", filepath.ToSlash(dir), "")); err != nil {
		return nil, nil, err
	}
	f.SetRequireSeparateIndirect(requires)
	if sum, err = os.ReadFile(filepath.Join(dir, "go.sum")); err != nil {
		return nil, nil, err
	}
	mod, err = f.Format()
	return mod, sum, err
}

func findSDK(given string) (string, *modfile.File, error) {
	if given != "" {
		return readSDK(given)
	}
	self, _ := os.Executable()
	here, _ := os.Getwd()
	for _, dir := range []string{self, here} {
		for last := ""; dir != last; last, dir = dir, filepath.Dir(dir) {
			if found, sdk, err := readSDK(dir); err == nil {
				return found, sdk, nil
			}
		}
	}
	return "", nil, errors.New("a translator in Go builds against a clone of tcdispatch: name its folder with --sdk")
}

func readSDK(dir string) (string, *modfile.File, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", nil, err
	}
	path := filepath.Join(dir, "go.mod")
	text, err := os.ReadFile(path)
	if err != nil {
		return "", nil, fmt.Errorf("--sdk must name the top folder of a clone of tcdispatch: %w", err)
	}
	sdk, err := modfile.ParseLax(path, text, nil)
	if err != nil || sdk.Module == nil || sdk.Module.Mod.Path != sdkModule || sdk.Go == nil {
		return "", nil, fmt.Errorf("--sdk must name the top folder of a clone of tcdispatch, and %s is not its go.mod", path)
	}
	return dir, sdk, nil
}
