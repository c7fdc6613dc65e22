package console

import (
	"errors"
	"net/http"

	"github.com/tcdispatch/tcdispatch/gateway/queue"
	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// control pauses or resumes services, or drains a module or undoes that.
func (c *Console) control(r *http.Request) (queue.Controls, error) {
	ctx, conn := r.Context(), c.client.Queue
	var err error
	switch name, module := r.PathValue("control"), r.FormValue("module"); name {
	case "pause", "resume":
		var service request.Service
		if r.Form.Has("service") { // an empty one must not mean all
			service, err = request.ParseService(r.FormValue("service"))
		}
		if err == nil {
			err = conn.Pause(ctx, service, name == "pause")
		}
	case "drain", "undrain":
		if err = errors.New("name the module"); module != "" {
			err = conn.Drain(ctx, module, name == "drain")
		}
	default:
		err = errors.New("the control must be pause, resume, drain or undrain")
	}
	if errors.Is(err, queue.ErrAway) {
		return queue.Controls{}, err
	} else if err != nil {
		return queue.Controls{}, refuse(http.StatusBadRequest, "%v", err)
	}
	c.log.Info("an operator used the console", "control", r.PathValue("control"), "of", r.FormValue("service")+r.FormValue("module"), "from", r.RemoteAddr)
	return conn.ReadControls(ctx)
}

func (c *Console) controlByForm(w http.ResponseWriter, r *http.Request) error {
	_, err := c.control(r)
	if err == nil {
		http.Redirect(w, r, "/modules", http.StatusSeeOther)
	}
	return err
}
