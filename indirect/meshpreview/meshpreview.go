// Package meshpreview is the translator TCDISPATCH/meshpreview: it turns each STL or OBJ mesh of a source into binary glTF
// and a shaded PNG thumbnail.
package meshpreview

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tcdispatch/tcdispatch/indirect"
	"github.com/tcdispatch/tcdispatch/indirect/internal/picture"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// Translate reads the argument size, or the setting Size.
func Translate(ctx context.Context, task *indirect.Task) error {
	meshes := *task
	meshes.Inputs = nil
	for _, path := range task.Inputs {
		switch extension(path) {
		case ".stl", ".obj":
			meshes.Inputs = append(meshes.Inputs, path)
		case ".mtl": // read with its mesh
		default:
			task.Log.Info("left out, as it is neither .stl nor .obj", "file", filepath.Base(path))
		}
	}
	if len(meshes.Inputs) == 0 {
		return plugins.Nothing("the source has no .stl or .obj file")
	}
	meshes.Input = meshes.Inputs[0]
	return plugins.EachFile(convert)(ctx, &meshes)
}

func convert(ctx context.Context, task *indirect.Task) error {
	size, err := picture.Size(task)
	if err != nil {
		return err
	}
	model, err := read(task)
	if err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(task.Input), err)
	}
	thumbnail, err := render(ctx, model, size)
	if err != nil {
		return err
	}
	if err := picture.Save(indirect.Output(task, ".png"), thumbnail); err != nil {
		return err
	}
	file, err := os.Create(indirect.Output(task, ".glb"))
	if err != nil {
		return err
	}
	return errors.Join(writeGLB(file, model), file.Close())
}

func read(task *indirect.Task) (*mesh, error) {
	file, err := os.Open(task.Input)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var model *mesh
	if extension(task.Input) == ".stl" {
		model, err = readSTL(file)
	} else {
		model, err = readOBJ(file, task.Log)
	}
	if err == nil && len(model.positions) == 0 {
		err = errors.New("the file holds no geometry")
	}
	return model, err
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }
