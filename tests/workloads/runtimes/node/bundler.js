// A pool of workers minifies modules, and then stands idle while the main thread links them.
'use strict';

const {once} = require('events');
const {Worker, isMainThread, parentPort} = require('worker_threads');

const BUNDLES = 6;
const MODULES = 8;

function minify(source)
{
    let state = source;
    for (let i = 0; i < 1000000; i++)
        state = Math.imul(state ^ state >>> 13, 0x297a2d39) + i | 0;
    return state;
}

function link(modules)
{
    let state = modules;
    for (let i = 0; i < 20000000; i++)
        state = Math.imul(state ^ state >>> 15, 0x2c1b3c6d) + i | 0;
    return state;
}

async function build(threads)
{
    const pool = Array.from({length : threads}, () => new Worker(__filename));
    let digest = 0;
    for (let bundle = 0; bundle < BUNDLES; bundle++) {
        const replies = pool.map(worker => once(worker, 'message'));
        pool.forEach((worker, index) => worker.postMessage({digest, index, threads}));
        digest = link((await Promise.all(replies)).reduce((sum, [ part ]) => sum ^ part, 0));
    }
    await Promise.all(pool.map(worker => worker.terminate()));
    console.log(digest);
}

if (isMainThread) {
    build(Number(process.argv[2]));
} else {
    parentPort.on('message', ({digest, index, threads}) => {
        let part = 0;
        for (let source = index; source < MODULES; source += threads)
            part ^= minify(digest + source | 0);
        parentPort.postMessage(part);
    });
}
