#include "analysis/diagnose/forecast/forecast.h"

#include "analysis/diagnose/forecast/shape.h"
#include "analysis/diagnose/spread.h"

/* A ceiling within this share of perfect scaling is set by the CPUs, and by nothing worth a name.
 */
#define NEAR_PERFECT 0.9

typedef struct {
    uint32_t cpus;
    double speedup;
} Measure;

struct WeftForecast {
    uint32_t base_cpus;
    bool is_steady;
    /* Of the run with most threads, and of the largest that had a CPU for each if that is another.
     */
    GPtrArray *shapes;
    GPtrArray *uncrowded;
    GArray *measures;
};

WeftForecast *weft_forecast_create(uint32_t base_cpus, bool is_steady)
{
    WeftForecast *forecast = g_new(WeftForecast, 1);
    forecast->base_cpus = MAX(base_cpus, 1);
    forecast->is_steady = is_steady;
    forecast->shapes = g_ptr_array_new_with_free_func((GDestroyNotify)weft_shape_destroy);
    forecast->uncrowded = g_ptr_array_new_with_free_func((GDestroyNotify)weft_shape_destroy);
    forecast->measures = g_array_new(FALSE, FALSE, sizeof(Measure));
    return forecast;
}

void weft_forecast_destroy(WeftForecast *forecast)
{
    g_ptr_array_unref(forecast->shapes);
    g_ptr_array_unref(forecast->uncrowded);
    g_array_unref(forecast->measures);
    g_free(forecast);
}

void weft_forecast_add_repeat(WeftForecast *forecast, const WeftDiagnosis *diagnosis, bool is_last)
{
    g_ptr_array_add(is_last ? forecast->shapes : forecast->uncrowded,
                    weft_shape_create(diagnosis, forecast->is_steady));
}

void weft_forecast_add_measure(WeftForecast *forecast, uint32_t cpus, double speedup)
{
    const Measure measure = {cpus, speedup};
    g_array_append_val(forecast->measures, measure);
}

/* The limit is whatever adds most to the time that perfect scaling would take. */
static WeftCeiling find_ceiling(const WeftShape *shape, uint32_t threads)
{
    const double count = threads;
    const double waste = shape->waste.time / MAX(shape->job - shape->serial.time, 1);
    const WeftBottleneck *limit = &shape->serial;
    double most = shape->serial.time * (1 - 1 / count);
    double shared = shape->free_work;
    double wall = shape->serial.time;
    for (guint i = 0; i < shape->phases->len; i++) {
        const WeftBottleneck *phase = &g_array_index(shape->phases, WeftBottleneck, i);
        if (phase->time <= phase->work * (1 + waste) / count) {
            shared += phase->work;
            continue;
        }
        wall += phase->time;
        limit = phase->time - phase->work / count > most ? phase : limit;
        most = MAX(most, phase->time - phase->work / count);
    }
    wall += shared * (1 + waste) / count;
    limit = shared * waste / count > most ? &shape->waste : limit;
    const bool is_named = shape->job / count < NEAR_PERFECT * wall;
    return (WeftCeiling){threads, shape->base_wall / MAX(wall, 1), shape->trace,
                         is_named ? &limit->limit : NULL, is_named ? limit->reason : NULL};
}

static int compare_ceilings(const void *a, const void *b)
{
    return WEFT_COMPARE(((const WeftCeiling *)a)->speedup, ((const WeftCeiling *)b)->speedup);
}

static WeftCeiling find_median(const GPtrArray *shapes, uint32_t threads)
{
    g_autofree WeftCeiling *ceilings = g_new(WeftCeiling, shapes->len);
    for (guint i = 0; i < shapes->len; i++)
        ceilings[i] = find_ceiling(shapes->pdata[i], threads);
    qsort(ceilings, shapes->len, sizeof *ceilings, compare_ceilings);
    return ceilings[shapes->len / 2];
}

WeftCeiling weft_forecast_ceiling(const WeftForecast *forecast, uint32_t threads)
{
    WeftCeiling ceiling = find_median(forecast->shapes, threads);
    if (forecast->uncrowded->len > 0) {
        const WeftCeiling other = find_median(forecast->uncrowded, threads);
        ceiling = other.speedup < NEAR_PERFECT * ceiling.speedup ? other : ceiling;
    }
    for (guint i = 0; i < forecast->measures->len; i++) {
        const Measure *measure = &g_array_index(forecast->measures, Measure, i);
        if (measure->cpus <= threads)
            ceiling.speedup = MAX(ceiling.speedup, measure->speedup);
    }
    ceiling.speedup = MIN(ceiling.speedup, MAX((double)threads / forecast->base_cpus, 1));
    return ceiling;
}

uint32_t weft_forecast_working_threads(const WeftForecast *forecast)
{
    const guint count = forecast->shapes->len;
    uint32_t most = 0;
    uint32_t agreeing = 0;
    for (guint i = 0; i < count; i++) {
        const WeftShape *shape = forecast->shapes->pdata[i];
        most = MAX(most, shape->working_threads);
        agreeing += shape->working_threads > 0;
    }
    return 2 * agreeing > count ? most : 0;
}
