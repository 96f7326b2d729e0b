// The main thread and its workers render independent tiles, taking each as they come free.
'use strict';

const {Worker, isMainThread, workerData} = require('worker_threads');

const TILES = 1000;
const PIXELS = 200000;

function render(tile)
{
    let state = tile;
    for (let pixel = 0; pixel < PIXELS; pixel++)
        state = Math.imul(state ^ state >>> 15, 0x2c1b3c6d) + pixel | 0;
    return state;
}

const shared = workerData ?? new Int32Array(new SharedArrayBuffer(8));
for (let index = 1; isMainThread && index < Number(process.argv[2]); index++)
    new Worker(__filename, {workerData : shared});
for (let tile; (tile = Atomics.add(shared, 0, 1)) < TILES;)
    Atomics.xor(shared, 1, render(tile));
