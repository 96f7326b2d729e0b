// What the timeline and the flame graph share. Names from a trace are only ever set as text.
'use strict';

const data = JSON.parse(document.getElementById('data').textContent);

function add(parent, tag, properties = {})
{
    return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function addButton(parent, textContent, onclick)
{
    return add(parent, 'button', {type : 'button', textContent, onclick});
}

function formatDuration(nanoseconds)
{
    const units = [ [ 1e9, 's' ], [ 1e6, 'ms' ], [ 1e3, 'us' ] ];
    const [size, unit] = units.find(([ least ]) => nanoseconds >= least) ?? [ 1, 'ns' ];
    return `${Number((nanoseconds / size).toPrecision(3))} ${unit}`;
}

const tip = add(document.body, 'div', {id : 'tip', hidden : true});

// An empty text hides the tip.
function showTip(event, text)
{
    const gap = 14;
    tip.hidden = !text;
    tip.textContent = text;
    tip.style.left = '0';
    const room = document.documentElement.clientWidth - tip.offsetWidth;
    const fitsBelow = event.clientY + gap + tip.offsetHeight < innerHeight;
    tip.style.left = `${Math.max(Math.min(event.clientX + gap, room), 0)}px`;
    tip.style.top = `${event.clientY + (fitsBelow ? gap : -gap - tip.offsetHeight)}px`;
}
