// A bounded queue between threads.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

template <typename Item>
class Channel
{
  public:
    explicit Channel(size_t limit) : capacity(limit)
    {
    }

    void send(Item item)
    {
        std::unique_lock<std::mutex> lock(mutex);
        has_room.wait(lock, [this] { return items.size() < capacity; });
        items.push_back(std::move(item));
        lock.unlock();
        has_item.notify_one();
    }

    // Returns nothing once the channel is closed and empty.
    std::optional<Item> receive()
    {
        std::unique_lock<std::mutex> lock(mutex);
        has_item.wait(lock, [this] { return is_closed || !items.empty(); });
        if (items.empty())
            return std::nullopt;
        Item item = std::move(items.front());
        items.pop_front();
        lock.unlock();
        has_room.notify_one();
        return item;
    }

    void close()
    {
        std::lock_guard<std::mutex> guard(mutex);
        is_closed = true;
        has_item.notify_all();
    }

  private:
    const size_t capacity;
    std::mutex mutex;
    std::condition_variable has_room, has_item;
    std::deque<Item> items;
    bool is_closed = false;
};
