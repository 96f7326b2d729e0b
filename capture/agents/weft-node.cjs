// `weft record --jit` has Node load this first. To name its code, V8 opens /tmp/perf-PID.map, and a
// log for each thread in the current folder. This moves the map to the recorder's own folder and
// removes the logs, while V8 goes on writing to them. It leaves alone what the user asked for.
'use strict';

const fs = require('fs');
const threads = require('worker_threads');

const UNWANTED = 'weft.unwantedFiles';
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
function removeUnwanted()
{
    const patterns = threads.getEnvironmentData(UNWANTED) ?? [];
    for (const descriptor of fs.readdirSync('/proc/self/fd')) {
        attempt(() => {
            const path = fs.readlinkSync(`/proc/self/fd/${descriptor}`);
            if (patterns.some(pattern => pattern.test(path)))
                fs.unlinkSync(path);
        });
    }
}

// If the recording is over, or its folder cannot be reached, the map stays until the exit.
function moveMap()
{
    const name = `perf-${process.pid}.map`;
    const folder = process.env.WEFT_JIT_FOLDER;
    if (folder && attempt(() => fs.renameSync(`/tmp/${name}`, `${folder}/${name}`)))
        return true;
    process.once('exit', () => attempt(() => fs.unlinkSync(`/tmp/${name}`)));
    return false;
}

function prepareProcess()
{
    const flags = [ process.env.NODE_OPTIONS, ...process.execArgv ].join(' ');
    // Weft adds the flag once each time that it adds this script.
    if (flags.split(MAP_FLAG).length > flags.split('weft-node.cjs').length)
        return;
    const unwanted = [];
    // Before Node 20, each worker starts the map afresh.
    if (moveMap())
        unwanted.push(new RegExp(`^/tmp/perf-${process.pid}\\.map$`));
    if (!LOG_FLAG.test(flags))
        unwanted.push(new RegExp(`/isolate-0x[0-9a-f]+-${process.pid}-v8\\.log$`));
    threads.setEnvironmentData(UNWANTED, unwanted);
    // A worker with an environment of its own does not load this script.
    process.on('worker', worker => worker.once('online', () => attempt(removeUnwanted)));
}

if (threads.isMainThread)
    attempt(prepareProcess);
attempt(removeUnwanted);
