// Workers book seats in a shared plan, and search it while they hold its Atomics.wait lock.
'use strict';

const {Worker, isMainThread, workerData} = require('worker_threads');

const BOOKINGS = 6400;
const SEATS = 80000;
const [FREE, TAKEN, WANTED] = [ 0, 1, 2 ];

function book(plan, customer)
{
    if (Atomics.compareExchange(plan, 0, FREE, TAKEN) !== FREE) {
        while (Atomics.exchange(plan, 0, WANTED) !== FREE)
            Atomics.wait(plan, 0, WANTED);
    }
    let state = plan[1] + customer | 0;
    for (let seat = 0; seat < SEATS; seat++)
        state = Math.imul(state ^ state >>> 15, 0x2c1b3c6d) + seat | 0;
    plan[1] = state;
    if (Atomics.exchange(plan, 0, FREE) === WANTED)
        Atomics.notify(plan, 0, 1);
}

function identify(request)
{
    let state = request;
    for (let i = 0; i < SEATS / 3; i++)
        state = Math.imul(state ^ state >>> 13, 0x297a2d39) + i | 0;
    return state;
}

if (isMainThread) {
    const threads = Number(process.argv[2]);
    const plan = new Int32Array(new SharedArrayBuffer(8));
    for (let index = 0; index < threads; index++)
        new Worker(__filename, {workerData : {plan, index, threads}});
} else {
    for (let request = workerData.index; request < BOOKINGS; request += workerData.threads)
        book(workerData.plan, identify(request));
}
