// A flame graph that zooms to the box that is clicked. A node is [parent, name, time, colour, ink],
// and comes after its parent.
'use strict';

function showFlames(root, flames)
{
    const rowHeight = 17;
    const narrowest = 1 / 1500;
    const bar = add(root, 'div');
    const graph = add(root, 'div', {className : 'flame'});
    let nodes;
    let children;
    let zoomed;

    function addBox(index, row, left, width)
    {
        const [, name, time, background, color] = nodes[index];
        const text = data.names[name];
        const box = add(graph, 'div', {textContent : text, onclick : () => draw(index)});
        const share = `${(100 * time / nodes[0][2]).toFixed(1)}%`;
        box.onpointermove = event => showTip(event, `${text}\n${share}, ${formatDuration(time)}`);
        box.classList.toggle('dim', !text.toLowerCase().includes(search.value.toLowerCase()));
        Object.assign(box.style, {background, color, top : `${row * rowHeight}px`});
        Object.assign(box.style, {left : `${100 * left}%`, width : `${100 * width}%`});
    }

    function draw(zoom)
    {
        zoomed = zoom;
        tip.hidden = true;
        graph.replaceChildren();
        let rows = 0;
        const callers = [];
        for (let index = nodes[zoom][0]; index >= 0; index = nodes[index][0])
            callers.unshift(index);
        callers.forEach((index, row) => addBox(index, row, 0, 1));
        for (const pending = [ [ zoom, callers.length, 0 ] ]; pending.length > 0;) {
            let [index, row, left] = pending.pop();
            const width = nodes[index][2] / nodes[zoom][2];
            if (width < narrowest)
                continue;
            addBox(index, row, left, width);
            rows = Math.max(rows, row + 1);
            for (const child of children[index]) {
                pending.push([ child, row + 1, left ]);
                left += nodes[child][2] / nodes[zoom][2];
            }
        }
        graph.style.height = `${rows * rowHeight}px`;
    }

    function choose(chosen)
    {
        nodes = flames[chosen].nodes;
        children = nodes.map(() => []);
        nodes.forEach(([ parent ], index) => children[parent]?.push(index));
        tabs.forEach((tab, index) => tab.setAttribute('aria-pressed', index === chosen));
        draw(0);
    }

    const tabs = flames.map((flame, index) => addButton(bar, flame.title, () => choose(index)));
    addButton(bar, 'Show all', () => draw(0));
    const search = add(bar, 'input', {type : 'search', placeholder : 'Find a function'});
    search.oninput = () => draw(zoomed);
    graph.onpointerleave = event => showTip(event, '');
    add(root, 'p',
        {className : 'note', textContent : 'Callers are at the top. Click a box to zoom.'});
    choose(0);
}

if (data.flames.length > 0) {
    document.getElementById('flames').replaceChildren();
    showFlames(document.getElementById('flames'), data.flames);
}
