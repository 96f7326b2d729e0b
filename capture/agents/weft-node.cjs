// `weft record --jit` has Node load this first. To name its code, V8 opens /tmp/perf-PID.map, and a
// log for each thread in the current folder. This moves the map to the recorder's own folder and
// removes the logs, while V8 goes on writing to them. It leaves alone what the user asked for.
'use strict';

const fs = require('fs');
const threads = require('worker_threads');

const REMOVES_LOGS = 'weft.removesLogs';
const MAP_FLAG = /--perf[-_]basic[-_]prof/g;
const LOG_FLAG = /(^|\s)--(prof|log|ll[-_]prof|perf[-_]prof)(?![a-z])/;

// Nothing that fails here may stop the program.
function attempt(action)
{
    try {
        action();
        return true;
    } catch {
        return false;
    }
}

// Only the files that this process holds open are certain to be its own.
function removeLogs()
{
    const log = new RegExp(`/isolate-0x[0-9a-f]+-${process.pid}-v8\\.log$`);
    for (const descriptor of fs.readdirSync('/proc/self/fd')) {
        attempt(() => {
            const path = fs.readlinkSync(`/proc/self/fd/${descriptor}`);
            if (log.test(path))
                fs.unlinkSync(path);
        });
    }
}

// If the recording is over, or its folder cannot be reached, the map stays until the exit.
function moveMap()
{
    const name = `perf-${process.pid}.map`;
    const folder = process.env.WEFT_JIT_FOLDER;
    if (!folder || !attempt(() => fs.renameSync(`/tmp/${name}`, `${folder}/${name}`)))
        process.once('exit', () => attempt(() => fs.unlinkSync(`/tmp/${name}`)));
}

function tidyProcess()
{
    const flags = [ process.env.NODE_OPTIONS, ...process.execArgv ].join(' ');
    // Weft adds the flag once each time that it adds this script.
    if (flags.split(MAP_FLAG).length > flags.split('weft-node.cjs').length)
        return;
    moveMap();
    if (LOG_FLAG.test(flags))
        return;
    removeLogs();
    threads.setEnvironmentData(REMOVES_LOGS, true);
    // A worker with an environment of its own does not load this script.
    process.on('worker', worker => worker.once('online', () => attempt(removeLogs)));
}

attempt(() => {
    if (threads.isMainThread)
        tidyProcess();
    else if (threads.getEnvironmentData(REMOVES_LOGS))
        removeLogs();
});
