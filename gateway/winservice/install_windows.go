package winservice

import (
	"errors"
	"fmt"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/eventlog"
	"golang.org/x/sys/windows/svc/mgr"
)

// Install registers a service that starts with Windows, and again after a failure. It does not start it.
func Install(s Service) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	manager, err := mgr.Connect()
	if err != nil {
		return explain(s.Name, err)
	}
	defer func() { _ = manager.Disconnect() }()
	service, err := manager.CreateService(s.Name, program, mgr.Config{
		DisplayName:      s.Name,
		Description:      "Runs translators for Teamcenter's Dispatcher requests.",
		StartType:        mgr.StartAutomatic,
		ServiceStartName: s.Account,
	}, s.Args...)
	if err != nil {
		return explain(s.Name, err)
	}
	defer service.Close()
	_ = eventlog.Remove(s.Name) // left behind if the service was deleted by other means
	err = service.SetRecoveryActionsOnNonCrashFailures(true)
	if errors.Is(err, windows.ERROR_INVALID_LEVEL) { // Wine has no such setting
		err = nil
	}
	// At a shutdown Windows waits this long for the drain. Its default, 10 s, would cut running translators off.
	drainMilliseconds := uint32((10 * time.Minute).Milliseconds())
	err = errors.Join(err,
		windows.ChangeServiceConfig2(service.Handle, windows.SERVICE_CONFIG_PRESHUTDOWN_INFO, (*byte)(unsafe.Pointer(&drainMilliseconds))),
		service.SetRecoveryActions([]mgr.RecoveryAction{{Type: mgr.ServiceRestart, Delay: 5 * time.Second}}, 0),
		eventlog.InstallAsEventCreate(s.Name, eventlog.Error),
	)
	if err != nil {
		return fmt.Errorf("the service %s is installed, but set its recovery by hand: %w", s.Name, err)
	}
	return nil
}

// Remove asks a service to stop, and deletes it. Windows forgets it once it has drained.
func Remove(name string) error {
	manager, err := mgr.Connect()
	if err != nil {
		return explain(name, err)
	}
	defer func() { _ = manager.Disconnect() }()
	service, err := manager.OpenService(name)
	if err != nil {
		return explain(name, err)
	}
	defer service.Close()
	_, _ = service.Control(svc.Stop) // refused if it has stopped or is stopping
	if err := service.Delete(); err != nil {
		return explain(name, err)
	}
	_ = eventlog.Remove(name) // a registry key that does no harm
	return nil
}

func explain(name string, err error) error {
	switch {
	case errors.Is(err, windows.ERROR_ACCESS_DENIED):
		return errors.New("only an administrator may change services: use a prompt opened with \"Run as administrator\"")
	case errors.Is(err, windows.ERROR_SERVICE_EXISTS):
		return fmt.Errorf("a service named %s exists: remove it, or choose another --name", name)
	case errors.Is(err, windows.ERROR_SERVICE_DOES_NOT_EXIST):
		return fmt.Errorf("no service is named %s", name)
	}
	return fmt.Errorf("the service %s: %w", name, err)
}
