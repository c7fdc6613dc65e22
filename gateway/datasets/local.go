package datasets

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"unicode"
)

// Into places files side by side in dir, under names that are safe and differ even where case is ignored.
// A name keeps only its last element, and each of badChars in it becomes an underscore.
// A second a.txt becomes a_2.txt, unless that is another file's own name.
func Into(dir string, files []File, badChars string) []Download {
	downloads := make([]Download, len(files))
	taken := map[string]bool{}
	for _, f := range files {
		taken[strings.ToLower(SafeName(f.Name, badChars))] = true
	}
	last := map[string]int{} // the number last given to a name
	for i, f := range files {
		name := SafeName(f.Name, badChars)
		key, ext := strings.ToLower(name), filepath.Ext(name)
		stem := strings.TrimSuffix(name, ext)
		for last[key] > 0 && taken[strings.ToLower(name)] {
			last[key]++
			name = stem + "_" + strconv.Itoa(last[key]) + ext
		}
		last[key], taken[strings.ToLower(name)] = max(last[key], 1), true
		downloads[i] = Download{f, filepath.Join(dir, name)}
	}
	return downloads
}

// SafeName makes a user's text one element of a path.
func SafeName(name, badChars string) string {
	if runtime.GOOS == "windows" {
		badChars += `<>:"|?*`
		name = strings.TrimRight(name, ". ") // Windows would drop these, and so join two names
	}
	name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || strings.ContainsRune(badChars, r) {
			return '_'
		}
		return r
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	if name == "." || !filepath.IsLocal(name) {
		return "_" + strings.Trim(name, ".")
	}
	return name
}

// CopyFile stands in for a transfer where a translator runs with no Teamcenter. The flag is os.O_EXCL or os.O_TRUNC.
func CopyFile(from, to string, flag int) error {
	if info, err := os.Stat(from); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", from)
	}
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|flag, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
