// Package direct is the kit for translators that fetch their sources and store their results themselves.
//
// Such a translator has no Load and OutputNeeded="false". It logs in with Tc.URL, Service.Tc.User and
// Service.Tc.PasswordFile from the file that its settings attribute names; Service.Tc.Group, Service.Tc.CAFile
// and Service.Tc.Proxy are optional. It may be run twice for one request, which [Job.Store] makes harmless.
package direct

import (
	"context"
	"os"

	"github.com/tcdispatch/tcdispatch/gateway/datasets"
	"github.com/tcdispatch/tcdispatch/plugins"
)

// These are named here so that a simple translator imports nothing else.
type (
	// Source is a dataset to translate.
	Source = datasets.Source
	// Result is a dataset to store.
	Result = datasets.Result
	// Upload is one file of a Result.
	Upload = datasets.Upload
)

// Serve makes this program a direct translator.
func Serve(translate func(ctx context.Context, job *Job) error) {
	plugins.Serve(plugins.Plugin{Translator: New(translate)})
}

// Translator is a [plugins.Translator] that logs in at its first task and keeps the session for the next.
// Like its process, it serves one task at a time.
type Translator struct {
	translate func(context.Context, *Job) error
	session   *session
}

// New makes a Translator, for a plugin that offers other steps too.
func New(translate func(ctx context.Context, job *Job) error) *Translator {
	return &Translator{translate: translate}
}

// Close logs out. [plugins.Serve] calls it.
func (t *Translator) Close() error {
	if t.session == nil {
		return nil
	}
	pool := t.session.pool
	t.session = nil
	return pool.Close()
}

// Translate reads the request's sources, if they are still those that it was claimed for, and hands them on.
func (t *Translator) Translate(ctx context.Context, task *plugins.Task) error {
	job := &Job{Task: task}
	var err error
	if task.Request.UID == "" {
		job.Sources, err = localSources(task)
	} else if err = t.connect(task); err == nil {
		job.TC, job.Files = t.session.tc, t.session.files
		job.Sources, err = task.Basis.Sources(ctx, job.TC)
	}
	if err != nil {
		return err
	}
	// Inside the task's folder, so that it is swept away even if this process is killed.
	if job.WorkDir, err = os.MkdirTemp(task.Dir, "work-"); err != nil {
		return err
	}
	defer os.RemoveAll(job.WorkDir)
	return t.translate(ctx, job)
}
