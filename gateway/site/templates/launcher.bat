@echo off
rem Dispatcher's {{.Name}}, on tcdispatch. The variable TCDISPATCH names another binary.
setlocal DisableDelayedExpansion
set "TCDISPATCH_ROOT=%~dp0..\.."
if not defined TCDISPATCH set "TCDISPATCH={{bat .Executable}}"
if not exist "%TCDISPATCH%" set "TCDISPATCH=tcdispatch"

{{if .Part -}}
set "VERB="
if "%~1"=="-ping" set "VERB=ping {{.Part}}"
if "%~1"=="-stop" set "VERB=stop {{.Part}}"
{{- if eq .Part "client"}}
if /i "%~1 %~2"=="-pause true" set "VERB=pause"
if /i "%~1 %~2"=="-pause false" set "VERB=resume"
if "%~1"=="-history" set "VERB=history"
{{- end}}
if defined VERB goto verb
"%TCDISPATCH%" run {{.Part}} %*
exit /b %ERRORLEVEL%

:verb
"%TCDISPATCH%" %VERB%
{{- else -}}
rem The arguments go through the environment, which keeps a password off the process list.
set {{.LineVariable}}=%*
"%TCDISPATCH%" dispatcher_util
{{- end}}
exit /b %ERRORLEVEL%
