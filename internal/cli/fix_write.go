package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/apply"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/fix"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/report"
)

// writeFlags are the flags of fix that concern the files on disk.
type writeFlags struct {
	write, undo bool
	options     apply.Options
	testIsGiven bool // an empty --test-command differs from none
}

func (w *writeFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&w.write, "write", false, message.Sprintf("apply the patch, and keep a backup"))
	flags.BoolVar(&w.undo, "undo", false, message.Sprintf("restore the last backup, unless a file has been edited since"))
	flags.StringVar(&w.options.BackupDir, "backup-dir", "",
		message.Sprintf("keep the backup under `DIR` (default: .crawlbrake-backup beside the config)"))
	flags.StringVar(&w.options.TestCommand, "test-command", "",
		message.Sprintf("run `CMD` after writing, and roll back if it fails; empty for none (default: "+
			"nginx -t, if this machine's nginx loads the config)"))
}

// backupArgs returns the flag that leads another run to the same backups.
func (w *writeFlags) backupArgs() string {
	if w.options.BackupDir == "" {
		return ""
	}
	return " --backup-dir " + report.ShellWord(w.options.BackupDir)
}

// args returns the flags that a later --write must repeat.
func (w *writeFlags) args() string {
	if !w.testIsGiven {
		return w.backupArgs()
	}
	return w.backupArgs() + " --test-command " + report.ShellWord(w.options.TestCommand)
}

// catchSignals turns the signals that would end the program into the end of a context.
func catchSignals(ctx context.Context) (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // under nohup, the write goes on
		signals = append(signals, syscall.SIGHUP)
	}
	return signal.NotifyContext(ctx, signals...)
}

// warnOfUnfinished tells a run without --write that it may be reading half-written files.
func (a *app) warnOfUnfinished(config, backupDir string) {
	folders, err := apply.Unfinished(config, backupDir)
	if err != nil {
		a.notify([]string{err.Error()})
	}
	for _, folder := range folders {
		a.notify([]string{
			message.Sprintf("A write was interrupted or is still running, so the config may be half written. Its backup is %s.", folder),
			message.Sprintf("Run fix with --write to finish the job, or with --undo to restore the files."),
		})
	}
}

func (a *app) recoverUnfinished(ctx context.Context, config, backupDir string) error {
	ctx, stop := catchSignals(ctx)
	defer stop()
	folders, err := apply.Recover(config, backupDir)
	if err != nil {
		return err
	}
	for _, folder := range folders {
		a.notify([]string{message.Sprintf("An earlier run was interrupted. The files were restored from %s, to start again.", folder)})
	}
	if ctx.Err() != nil {
		return errtext.New("fix was interrupted before it wrote the patch")
	}
	return nil
}

// writePlan writes the patch and reports it. No signal can come between the two.
func (a *app) writePlan(ctx context.Context, plan *fix.Plan, summary *report.Fix, w writeFlags, format string) error {
	source := plan.After.Source
	summary.Nginx = apply.FindNginx(ctx, source, plan.Changes)
	if !w.testIsGiven && summary.Nginx != "" {
		w.options.TestCommand = summary.Nginx + " -t"
	}
	ctx, stop := catchSignals(ctx)
	defer stop()
	backups, err := apply.Write(ctx, source, plan.Changes, w.options)
	if err != nil {
		return err
	}
	summary.Written = true
	summary.Backups = backups
	summary.TestCommand = w.options.TestCommand
	summary.UndoCommand = "crawlbrake fix " + report.ShellWord(source.Name) + w.backupArgs() + " --undo"
	return errors.Join(a.printFix(summary, format, true), a.out.Flush())
}

func (a *app) undoFix(ctx context.Context, in *input, args []string, backupDir, format string) error {
	config, err := in.locate(a, args)
	if err != nil {
		return err
	}
	if config == "-" {
		return errtext.New("--undo needs the files themselves; name the config that you gave to --write")
	}
	// An undo is short, so it finishes whatever signal comes.
	_, stop := catchSignals(ctx)
	defer stop()
	restored, err := apply.Undo(config, backupDir)
	if err != nil {
		return err
	}
	result := &report.Undo{Restored: restored}
	if format == "json" {
		return report.JSON(a.stdout, result)
	}
	a.out.Undo(result)
	return a.out.Flush()
}
